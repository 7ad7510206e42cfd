"""Every setting, declared once, and the YAML file that holds them."""
