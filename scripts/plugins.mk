# The engines' plugins. Maven's own output goes to $(BUILD)/java.

java_sources = clients/java/pom.xml $(shell find $(foreach module,$1,clients/java/$(module)/pom.xml clients/java/$(module)/src/main) -type f)
# A parallel make may want two builds, which would both compile the client library.
MAVEN = flock clients/java/pom.xml mvn --quiet --file clients/java/pom.xml -Dtarn.build="$(abspath $(BUILD))"

.PHONY: plugins lint-java format-java
plugins: $(BUILD)/tarn-spark.jar

$(BUILD)/tarn-spark.jar: $(call java_sources,client spark) | packages-plugins
	@echo "MVN  $@"
	@$(MAVEN) -DskipTests --projects spark --also-make package
	@touch $@

lint-java: packages-plugins
	$(MAVEN) test-compile spotless:check checkstyle:check

format-java: packages-plugins
	$(MAVEN) spotless:apply
