# By id, name or namespace/name. The imported target_version is the minor that the cluster is on.
terraform import rancherupgrade_cluster.prod c-m-x72lbmfl
