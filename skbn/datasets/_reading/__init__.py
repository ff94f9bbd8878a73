"""Read questions from a file or a frame.

``sources`` opens it as tables, ``formats`` streams each table's rows, ``columns`` finds the fields
in them, ``questions`` turns a row into a question, and ``read`` joins these steps.
"""
