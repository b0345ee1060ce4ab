"""`probe`: rounds of ordinary runs, chosen by the suite's kind and kept in one run of their own."""
