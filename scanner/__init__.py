"""papscan: a slide scanner and screener for cervical cytology."""
