from tests.frameworks.hotel.deployment import deploy, warm_python

__all__ = ["deploy", "warm_python"]
