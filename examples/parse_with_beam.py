"""Parse text files, one document a line, into Parquet files with a row for each sentence.

python examples/parse_with_beam.py 'text/*.txt' parsed/part [Beam's options]
"""

import hashlib
import sys

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from phrasemill.beam import ParseDocuments

source, target, *flags = sys.argv[1:]

# Beam's default runner would first download Prism. A --runner among the flags comes later, and wins.
with beam.Pipeline(options=PipelineOptions(["--runner=FnApiRunner", *flags])) as pipeline:
    (
        pipeline
        | "Read" >> beam.io.ReadFromText(source)
        | "Name" >> beam.WithKeys(lambda text: hashlib.sha256(text.encode()).hexdigest()[:16])
        | "Parse" >> ParseDocuments(models="fast")
        | "Write" >> beam.io.WriteToParquet(target, ParseDocuments.schema, file_name_suffix=".parquet")
    )
