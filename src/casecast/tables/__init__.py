"""From files as people save them to typed tables, and to series on a regular clock."""
