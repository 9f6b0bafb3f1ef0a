"""Join what a store should charge with what its files show, and judge the rows that need it."""
