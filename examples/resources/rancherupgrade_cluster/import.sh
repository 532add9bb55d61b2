terraform import rancherupgrade_cluster.prod c-m-x72lbmfl
