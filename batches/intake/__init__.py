"""From files arriving to rows stored."""
