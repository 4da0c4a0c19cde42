import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.*;
import org.apache.lucene.analysis.core.*;
import org.apache.lucene.analysis.standard.*;
import org.apache.lucene.analysis.synonym.*;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;

/** For each file of rules and each tokenizer, prints the tokens that Lucene makes of each line of stdin. */
public class Expand {
  static Analyzer analyzer(String tokenizer, SynonymMap rules) {
    return new Analyzer() {
      protected TokenStreamComponents createComponents(String field) {
        Tokenizer source = tokenizer.equals("standard") ? new StandardTokenizer() : new KeywordTokenizer();
        TokenStream lower = new org.apache.lucene.analysis.LowerCaseFilter(source);
        return new TokenStreamComponents(source, rules == null ? lower : new SynonymGraphFilter(lower, rules, false));
      }
    };
  }

  public static void main(String[] files) throws Exception {
    List<String> queries = new String(System.in.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String file : files) {
      for (String tokenizer : List.of("standard", "keyword")) {
        SolrSynonymParser parser = new SolrSynonymParser(true, true, analyzer(tokenizer, null));
        try (Reader reader = Files.newBufferedReader(Path.of(file))) {
          parser.parse(reader);
        } catch (java.text.ParseException refusal) {
          out.println(String.join("\t", file, tokenizer, "refused", refusal.getCause().getMessage()));
          continue;
        }
        Analyzer expanding = analyzer(tokenizer, parser.build());
        for (String query : queries) {
          List<String> cells = new ArrayList<>(List.of(file, tokenizer, query));
          try (TokenStream tokens = expanding.tokenStream("text", query)) {
            CharTermAttribute term = tokens.addAttribute(CharTermAttribute.class);
            tokens.reset();
            while (tokens.incrementToken()) cells.add(term.toString());
            tokens.end();
          }
          out.println(String.join("\t", cells));
        }
      }
    }
  }
}
