drylaunch_component(ptx LINK fmt::fmt PkgConfig::zstd PkgConfig::lz4)
