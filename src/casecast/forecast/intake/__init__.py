"""The user's tables and what-ifs in the task's terms, joined to the rows that a model has stored."""
