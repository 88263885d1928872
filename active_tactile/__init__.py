"""Feel a liquid's viscosity by shaking it, and learn a task's order by asking."""
