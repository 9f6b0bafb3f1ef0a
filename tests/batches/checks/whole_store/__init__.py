"""Every price in a store is checked, with a batch or without."""
