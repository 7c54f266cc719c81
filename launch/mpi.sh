# shellcheck shell=bash
# Settings for Open MPI 4 and 5. The caller's own choices win.

# Lets mpirun start as root and on fewer cores than ranks.
prepare_mpi() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  # Version 4 reads the first, and version 5 the second. Without "slot", it would put every rank on
  # the first host.
  export OMPI_MCA_rmaps_base_oversubscribe=${OMPI_MCA_rmaps_base_oversubscribe:-1}
  export PRTE_MCA_rmaps_default_mapping_policy=${PRTE_MCA_rmaps_default_mapping_policy:-slot:oversubscribe}
}

# Shared memory is all that one host needs; Open MPI's other transports probe every interface.
# Both versions know it as vader; version 4 aborts on its newer name, sm.
prepare_single_host() {
  if ((${SLURM_JOB_NUM_NODES:-1} > 1)); then
    # A job inherits the shell that submitted it, which exec.sh may have prepared for one host.
    [[ -z ${KAN_SINGLE_HOST:-} ]] || unset OMPI_MCA_btl OMPI_MCA_pml KAN_SINGLE_HOST
  elif [[ -z ${OMPI_MCA_btl:-}${OMPI_MCA_pml:-} ]]; then
    export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 KAN_SINGLE_HOST=1
  fi
}
