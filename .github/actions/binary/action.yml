name: binary
description: Fetches this run's build/tileproof, and installs the libraries that it needs
runs:
  using: composite
  steps:
    - uses: actions/download-artifact@v4
      with:
        name: binary
        path: build
    - run: chmod +x build/tileproof && ci/install build
      shell: bash
