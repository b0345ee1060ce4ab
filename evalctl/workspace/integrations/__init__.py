"""The outside tools that a workspace run can use: spoolctl and inferctl."""
