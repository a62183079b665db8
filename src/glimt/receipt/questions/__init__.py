"""Questions about a record: words -> terms -> slots -> an intent -> a query -> its answer."""
