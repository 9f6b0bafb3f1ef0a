"""What a language model is sent of a record, and how its reply is held against the text."""
