"""Topics, services and actions, and the conversions to and from their messages."""
