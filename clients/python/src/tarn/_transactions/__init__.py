"""The state of an open transaction, and the single calls that each run one."""
