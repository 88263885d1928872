"""The browser page for teaching and for watching a viscosity run, and its server."""
