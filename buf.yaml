version: v2
modules:
  - path: protos
lint:
  use:
    - STANDARD
    - COMMENTS
breaking:
  use:
    - FILE
  # The released API has none of these options, and setting them changes nothing on the wire.
  except:
    - FILE_SAME_CSHARP_NAMESPACE
    - FILE_SAME_GO_PACKAGE
    - FILE_SAME_JAVA_MULTIPLE_FILES
    - FILE_SAME_JAVA_OUTER_CLASSNAME
    - FILE_SAME_JAVA_PACKAGE
    - RPC_SAME_IDEMPOTENCY_LEVEL
