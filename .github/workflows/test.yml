name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: ./dev test --all
