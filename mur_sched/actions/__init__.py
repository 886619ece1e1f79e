"""All that a person (`owner`) or an agent (`agent`) may do. Front ends call these and hold no rules."""
