# Installing, and the source and Debian packages.

.PHONY: install uninstall
install: $(BUILD)/tarn
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/tarn"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/tarn" etc/tarn.conf etc/alerts.yml etc/dashboard.json \
		$(wildcard README.md docs/*.*)

uninstall:
	rm -rf "$(DESTDIR)$(PREFIX)/bin/tarn" "$(DESTDIR)$(PREFIX)/share/doc/tarn"
