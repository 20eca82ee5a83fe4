PLUGINS_VENV = $(VENV)/installed-plugins
S3A_JARS = $(BUILD)/java/s3a/fetched
ICEBERG_JARS = $(BUILD)/java/iceberg/fetched
ENGINES = TARN_BUILD="$(abspath $(BUILD))"

$(PLUGINS_VENV): tests/plugins/requirements.txt $(VENV)/installed
	@echo "Installing the Python packages of $< into $(VENV)"
	@$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# $(call fetch_jars,ARTIFACTS) copies them into the target's folder.
fetch_jars = $(foreach artifact,$1,$(MAVEN) --non-recursive org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy \
	-Dartifact=$(artifact) -DoutputDirectory="$(abspath $(@D))" &&) touch $@

$(S3A_JARS): | packages-plugins
	@$(call fetch_jars,org.apache.hadoop:hadoop-aws:3.4.2 software.amazon.awssdk:bundle:2.29.52)

$(ICEBERG_JARS): | packages-plugins
	@$(call fetch_jars,org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0)

.PHONY: test-plugins test-java test-spark engine-python engine-spark
engine-python: venv
engine-spark: $(BUILD)/tarn-spark.jar $(PLUGINS_VENV)

test-plugins:
	@$(MAKE) test-java
	@$(MAKE) test-spark

test-java: $(BUILD)/tarn | packages-plugins
	$(OPTIMISED) $(MAVEN) test

test-spark: $(BUILD)/tarn duckdb engine-spark $(WEED) $(S3A_JARS)
	TARN_WEED="$(abspath $(WEED))" $(ENGINES) $(OPTIMISED) $(PYTHON) -m pytest tests/plugins -k spark $(PYTEST_ARGS)
