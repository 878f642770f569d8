# The structs that may gain fields at their end. All others are final.
BEGIN {
    descriptors = ".*_desc|.*_options|type|allocator|packer"
    reports = ".*_info|batch|events|change|conflict|difference|leak|timing|drawing|sound|net_figures"
    services = "grid|net|shard|stats|stats_peers"
    growing = "^(spatial_service|tw_(" descriptors "|" reports "|" services "|test))$"
}
