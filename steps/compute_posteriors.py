#!/usr/bin/env python3
"""Write the DNNs' frame posteriors to <exp>/<target>/<fold>/dnn/post.scp, with their order in classes.txt.

A training utterance gets the mean of the DNNs that did not see its speaker, and a test or development
utterance that of all. nets.scp has each of those DNNs' mean over the utterance.
With --dnn-protocol halves, half1/ and half2/ also hold each DNN's own posteriors. The systems dnn-mean,
dnn-product and dnn-vote pool the posteriors without an SVM.
"""

from paraling.experiment.stages.frame_networks import COMPUTE_POSTERIORS
from paraling_cli.step import run_step

if __name__ == "__main__":
    run_step(COMPUTE_POSTERIORS, __doc__)
