"""The clinic example: a family practice's front desk."""
