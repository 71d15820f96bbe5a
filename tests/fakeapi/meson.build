executable('transcode', 'transcode.c', dependencies: kubetape_parts, build_by_default: cmocka.found())
