"""Judge one capture against its feed's past."""
