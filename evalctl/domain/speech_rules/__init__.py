"""The rules on what an agent says: how each is validated and graded."""
