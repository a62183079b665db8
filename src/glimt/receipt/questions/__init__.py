"""Questions about a record: words -> terms -> a query -> its answer."""
