from hub_fixtures import command, hub  # noqa: F401
