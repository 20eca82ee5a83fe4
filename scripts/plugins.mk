# The engines' plugins. Maven's own output goes to $(BUILD)/java.

java_sources = clients/java/pom.xml $(shell find $(foreach module,$1,clients/java/$(module)/pom.xml clients/java/$(module)/src/main) -type f)
# A parallel make may want two builds, which would both compile the client library.
MAVEN = flock clients/java/pom.xml mvn --quiet --file clients/java/pom.xml -Dtarn.build="$(abspath $(BUILD))"

# Trino needs Java 25, which Debian 12 lacks. Without one in /usr/lib/jvm, it comes from conda-forge.
JDK25 ?= $(or $(patsubst %/bin/javac,%,$(firstword $(wildcard /usr/lib/jvm/*25*/bin/javac))),$(abspath $(BUILD))/jdk25/lib/jvm)
MAVEN25 = JAVA_HOME="$(JDK25)" MAVEN_OPTS="--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow" $(MAVEN)
TRINO_PLUGIN = $(BUILD)/java/tarn-trino/packaged

$(abspath $(BUILD))/jdk25/lib/jvm/bin/javac:
	@command -v micromamba >/dev/null || { echo "Trino needs Java 25: set JDK25 to its home, or install micromamba" >&2; exit 1; }
	@echo "Installing Java 25 from conda-forge into $(BUILD)/jdk25"
	@micromamba create --quiet --yes --prefix "$(abspath $(BUILD))/jdk25" --channel conda-forge openjdk=25

.PHONY: plugins lint-java format-java
plugins: $(BUILD)/tarn-spark.jar $(TRINO_PLUGIN)

$(BUILD)/tarn-spark.jar: $(call java_sources,client spark) | packages-plugins
	@echo "MVN  $@"
	@$(MAVEN) -DskipTests --projects spark --also-make package
	@touch $@

# Trino takes every file in the folder for a jar, so the stamp lies elsewhere.
$(TRINO_PLUGIN): $(call java_sources,client trino) | packages-plugins $(JDK25)/bin/javac
	@echo "MVN  $(BUILD)/tarn-trino"
	@rm -rf $(BUILD)/tarn-trino
	@$(MAVEN25) -DskipTests --projects trino --also-make package
	@touch $@

lint-java: packages-plugins $(JDK25)/bin/javac
	$(MAVEN25) test-compile spotless:check checkstyle:check

format-java: packages-plugins $(JDK25)/bin/javac
	$(MAVEN25) spotless:apply
