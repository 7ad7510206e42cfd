"""Notices sensors that are wrong although their messages are well formed."""
