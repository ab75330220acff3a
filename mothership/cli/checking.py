from mothership.cli.agent import check_folder as check

__all__ = ["check"]
