# Each state holds for 1 s from its arrival. Signals that are left out keep theirs until then.
Signal[] signals
