"""Full-batch minimisers behind one interface, `base.Minimizer`."""

MINIMIZERS = {
    "lbfgs": "tfrec.optimizers.lbfgs:LBFGS",
    "scipy": "tfrec.optimizers.scipy_lbfgs:ScipyLBFGS",
    "tfp": "tfrec.optimizers.tfp_lbfgs:TfpLBFGS",
    "rprop": "tfrec.optimizers.rprop:RProp",
}
