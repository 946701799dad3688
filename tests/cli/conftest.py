from simulated_cuda import card  # noqa: F401
