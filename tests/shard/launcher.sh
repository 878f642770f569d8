# shellcheck shell=bash
# Lets Open MPI or MPICH start any number of ranks on this machine, as any user, and keeps them to
# shared memory and the loopback interface.

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm OMPI_MCA_plm=isolated
export OMPI_MCA_oob_tcp_if_include=lo PMIX_MCA_ptl_tcp_if_include=lo
export OMPI_MCA_odls_base_sigkill_timeout=0
export HYDRA_IFACE=lo UCX_TLS=self,sm FI_PROVIDER=sockets FI_SOCKETS_IFACE=lo
# Looking for devices would take a third of each launch.
export HWLOC_COMPONENTS=-gl,-opencl,-pci,-linux:pci,-linux:io HWLOC_PLUGINS_PATH=/dev/null
