version: v2
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: example.com/tocsin/gen
inputs:
  - directory: ../..
plugins:
  - local: protoc-gen-go
    out: gen
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: gen
    opt: paths=source_relative
