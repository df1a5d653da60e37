"""What the tests share: servers, clients and sample rows."""
