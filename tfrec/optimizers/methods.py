"""The minimisers by name. Each is imported when it is used, so that `--help` can list them."""

METHODS = {
    "lbfgs": "tfrec.optimizers.lbfgs:LBFGS",
    "scipy": "tfrec.optimizers.scipy_lbfgs:ScipyLBFGS",
    "tfp": "tfrec.optimizers.tfp_lbfgs:TfpLBFGS",
    "rprop": "tfrec.optimizers.rprop:RProp",
}
