#!/bin/sh
# Runs `mvn` on empty class folders. Maven would keep the output of a file that is gone, and with
# some settings a class that has another's former constant.
find . -name pom.xml -not -path '*/src/*' -not -path '*/target/*' | while read -r pom; do
  (cd "${pom%pom.xml}target" 2>/dev/null &&
    rm -rf classes test-classes generated-sources generated-test-sources maven-status)
done
exec mvn "$@"
