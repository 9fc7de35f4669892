"""Config files and `key:value` arguments, read and validated."""
