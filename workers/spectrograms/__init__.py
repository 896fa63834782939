"""From strain to pictures: conditioning, the Q-transform and views."""
