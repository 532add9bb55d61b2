- id: accept-ambiguous
  stage: route
  severity: warn
  meaning: >-
    An entry of a rollout's `accept` has the subject `rancher`, which is both the server and a cluster. It applies to
    both.
  remedy: >-
    Name the server as server/rancher, and the cluster by its id or namespace/name.

- id: cluster-in-no-wave
  stage: route
  severity: warn
  meaning: >-
    No wave of a rollout selects the cluster, so it is not upgraded.
  remedy: >-
    Add a last wave without labels or clusters to select the remaining clusters, or list the cluster in exclude.

- id: clusters-unchecked
  stage: route
  severity: unknown
  meaning: >-
    A rollout's plan checks the clusters that move first, and has left out the others. Each is still checked before its hop.
  remedy: >-
    To check them all now, use data.rancherupgrade_readiness, or run `terraform-provider-rancherupgrade report`.

- id: estate-too-large
  stage: route
  severity: block
  meaning: >-
    A rollout has hops to make in an estate of more than 10,000 clusters, the largest that was measured.
  remedy: >-
    Give each workspace a token that sees only a part of the estate. A larger one may work, with more memory and time.

- id: not-checked
  stage: route
  severity: unknown
  meaning: >-
    The readiness report could not run the checks of a cluster or of the server, so it cannot call the route ready.
  remedy: >-
    Reconnect the cluster, give the token access to it, or let its hop end. Then make the report again.

- id: wave-empty
  stage: route
  severity: warn
  meaning: >-
    A wave's labels or names select no cluster, or only clusters that are excluded or in an earlier wave.
  remedy: >-
    Compare its labels with those that data.rancherupgrade_clusters shows.

- id: cluster-removed
  stage: run
  severity: warn
  meaning: >-
    A cluster in a rollout's plan was deleted before its hops ran. They are skipped.
