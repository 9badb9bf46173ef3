# Writes FILE.inc: the text of FILE as a C++ string literal.
file(READ "${FILE}" text)
file(WRITE "${FILE}.inc" "R\"quoted(${text})quoted\"\n")
