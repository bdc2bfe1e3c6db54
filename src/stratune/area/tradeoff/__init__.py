"""What more strata, a wider tolerance, or strata near earlier ones would gain and cost."""
