if(NOT TARGET inframe_cli)
  return()
endif()

# These download models, so only the preset "hub" runs them. `./dev hub` puts their own pytest on PATH.
foreach(name tokenizer answers embeddings generation providers tutorial architectures)
  add_test(NAME hub_${name} COMMAND pytest -q -p no:cacheprovider tests/hub/test_${name}.py
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(hub_${name} PROPERTIES LABELS hub ENVIRONMENT
    "INFRAME_PROGRAM=$<TARGET_FILE:inframe_cli>;INFRAME_CACHE=${inframe_test_cache};PYTHONDONTWRITEBYTECODE=1")
endforeach()
